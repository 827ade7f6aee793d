# Read a channel, reply, and call a meeting.
scopes: [offline_access, User.Read, Team.ReadBasic.All, ChannelMessage.Read.All, ChannelMessage.Send, Calendars.ReadWrite]
steps:
  - {call: ListTeams, sends: GET /me/joinedTeams, answer: {value: [{id: t1, displayName: Ops}]}}
  - call: ListChannelMessages
    with: {teamId: t1, channelId: "19:a@thread.tacv2"}
    sends: GET /teams/t1/channels/19:a@thread.tacv2/messages
    answer: {value: [{id: m1, etag: "1", body: {contentType: html, content: '<p><at id="0">Ops</at>, disk &gt; 90%</p>'}, reactions: []}]}
    gives: {value: [{id: m1, body: {content: "Ops, disk > 90%"}}]}
  - call: ReplyToMessage
    with: {teamId: t1, channelId: c1, messageId: m1, body: {text: "**On it** <b>"}}
    sends: POST /teams/t1/channels/c1/messages/m1/replies
    body: {body: {contentType: html, content: "<p><strong>On it</strong> &lt;b&gt;</p>"}}
    answer: {id: m2, replyToId: m1}
  - call: ScheduleMeeting
    with: {body: {subject: Disk, start: "2027-03-01T09:00:00", end: "2027-03-01T09:30:00", timeZone: UTC, attendees: [ana@example.com]}}
    sends: POST /me/events
    body: {end: {dateTime: "2027-03-01T09:30:00", timeZone: UTC}, attendees: [{emailAddress: {address: ana@example.com}}], isOnlineMeeting: true}
    answer: {id: e1, onlineMeeting: {joinUrl: "https://teams.microsoft.com/l/meetup-join/1"}}
