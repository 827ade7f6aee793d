# Find a free time, book it, and call it off.
scopes: [calendar.readonly, calendar.events]
steps:
  - call: FindBusyTimes
    with: {body: {timeMin: "2027-03-01T09:00:00Z", timeMax: "2027-03-01T12:00:00Z", calendars: [ana@example.com]}}
    sends: POST /freeBusy
    body: {timeMin: "2027-03-01T09:00:00Z", items: [{id: ana@example.com}]}
    answer: {calendars: {ana@example.com: {busy: [{start: "2027-03-01T09:00:00Z", end: "2027-03-01T10:00:00Z"}]}}}
  - call: CreateEvent
    with: {body: {summary: Plan, start: &start {dateTime: "2027-03-01T10:00:00Z"}, end: {dateTime: "2027-03-01T11:00:00Z"}, attendees: [{email: ana@example.com}], meet_request_id: r1}}
    sends: POST /calendars/primary/events?sendUpdates=all&conferenceDataVersion=1
    body: {start: *start, conferenceData: {createRequest: {requestId: r1, conferenceSolutionKey: {type: hangoutsMeet}}}}
    answer: {kind: "calendar#event", etag: '"1"', id: e1, hangoutLink: "https://meet.google.com/abc"}
    gives: {id: e1, hangoutLink: "https://meet.google.com/abc"}
  - {call: ListEvents, with: {q: Plan}, sends: "GET /calendars/primary/events?singleEvents=true&orderBy=startTime", answer: {items: [{id: e1, start: *start}]}}
  - {call: DeleteEvent, with: {eventId: e1, sendUpdates: none}, sends: "DELETE /calendars/primary/events/e1?sendUpdates=none"}
