# Read a sheet, add a row, and delete another.
scopes: [spreadsheets.readonly, spreadsheets]
steps:
  - call: GetSpreadsheet
    with: {spreadsheetId: s1}
    sends: GET /spreadsheets/s1
    answer: {properties: {title: Orders, defaultFormat: {wrapStrategy: OVERFLOW_CELL}}, sheets: [{properties: {sheetId: 0, title: May, index: 0}}]}
    gives: {properties: {title: Orders}, sheets: [{properties: {sheetId: 0, title: May}}]}
  - {call: GetValues, with: {spreadsheetId: s1, range: "May!A:B"}, sends: "GET /spreadsheets/s1/values/May!A:B", answer: {range: "May!A1:B1", values: [[Tea, "2"]]}}
  - call: AppendRows
    with: {spreadsheetId: s1, range: May, body: &rows {values: [["=1+1", 1.10, true]]}}
    sends: POST /spreadsheets/s1/values/May:append?valueInputOption=RAW&insertDataOption=INSERT_ROWS
    body: *rows
    answer: {updates: {updatedRange: "May!A2:C2"}}
  - call: DeleteRows
    with: {spreadsheetId: s1, body: {sheetId: 0, startIndex: 0, endIndex: 1}}
    sends: POST /spreadsheets/s1:batchUpdate
    body: {requests: [{deleteDimension: {range: {sheetId: 0, dimension: ROWS, startIndex: 0, endIndex: 1}}}]}
    answer: {replies: [{}]}
