# Find a deal, move it on, and note why.
scopes: [oauth, crm.objects.contacts.read, crm.objects.companies.read, crm.objects.deals.read, crm.objects.contacts.write, crm.objects.companies.write, crm.objects.deals.write]
steps:
  - call: SearchRecords
    with: {objectType: deals, body: {filters: &filters [{propertyName: amount, operator: GT, value: "100"}]}}
    sends: POST /crm/objects/2026-03/deals/search
    body: {filterGroups: [{filters: *filters}]}
    answer: {total: 11, results: [{id: "5", properties: {dealname: Acme, closedate: null}, archived: false}], paging: {next: {after: "10"}}}
    gives: {total: 11, results: [{id: "5", properties: {dealname: Acme}}], paging: {next: {after: "10"}}}
  - {call: UpdateRecord, with: {objectType: deals, id: "5", body: {dealstage: closedwon}}, sends: PATCH /crm/objects/2026-03/deals/5, body: {properties: {dealstage: closedwon}}, answer: {id: "5"}}
  - call: CreateNote
    with: {body: {text: Signed, time: "2027-03-01T09:00:00Z", dealId: "5"}}
    sends: POST /crm/objects/2026-03/notes
    body: {properties: {hs_note_body: <p>Signed</p>}, associations: [{to: {id: "5"}, types: [{associationCategory: HUBSPOT_DEFINED, associationTypeId: 214}]}]}
    answer: {id: "6", properties: {hs_note_body: <p>Signed</p>}}
    gives: {id: "6", properties: {hs_note_body: Signed}}
