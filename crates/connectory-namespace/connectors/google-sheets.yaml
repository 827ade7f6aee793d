openapi: "3.1.0"
info:
  title: Google Sheets
  version: v4
  description: Read, append, write and clear ranges of Google spreadsheets, and manage their sheets.
  x-publisher: Connectory
  x-brand-color: "#0f9d58"
  x-category: Files and documents
  x-register:
    url: https://console.cloud.google.com/auth/clients
    steps: >-
      Enable the Google Sheets API and the Google Drive API in the project, then create a client of the type Web
      application. An internal app needs no review by Google.
servers: [{url: https://sheets.googleapis.com/v4}]
security: [{oauth: []}, {token: []}]
x-probe: FindSpreadsheets
x-throttled-when: [rateLimitExceeded, RateLimitExceeded, dailyLimitExceeded]

paths:
  /files:
    get:
      operationId: FindSpreadsheets
      summary: List spreadsheets, the most recently changed first
      tags: [spreadsheets]
      security: [{oauth: [https://www.googleapis.com/auth/drive.metadata.readonly]}, {token: []}]
      parameters:
        - {name: pageSize, in: query, description: Results per page; 50 unless given., schema: {type: integer, minimum: 1, maximum: 200}}
        - {name: pageToken, in: query, description: The previous page's `nextPageToken`., schema: {type: string}}
      x-query:
        q: mimeType = 'application/vnd.google-apps.spreadsheet' and trashed = false
        orderBy: modifiedTime desc
        pageSize: 50
        supportsAllDrives: true
        includeItemsFromAllDrives: true
        fields: nextPageToken,files(id,name,modifiedTime)
      servers: [{url: https://www.googleapis.com/drive/v3}]

  /spreadsheets:
    post:
      operationId: CreateSpreadsheet
      summary: Create a spreadsheet
      tags: [spreadsheets]
      security: &may-spreadsheets [{oauth: [https://www.googleapis.com/auth/spreadsheets]}, {token: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              additionalProperties: false
              properties:
                title: {type: string}
                sheets: {type: array, items: {type: string}, description: The names of its sheets.}
      x-send: {properties: {title: $title}, sheets: {$each: $sheets, properties: {title: $}}}
      x-reply: &spreadsheet-reply >-
        spreadsheetId, spreadsheetUrl, properties(title, locale, timeZone), sheets.properties(sheetId, title,
        gridProperties(rowCount, columnCount)), namedRanges

  /spreadsheets/{spreadsheetId}:
    get:
      operationId: GetSpreadsheet
      summary: List a spreadsheet's sheets and their sizes
      tags: [spreadsheets]
      security: &may-spreadsheets-readonly [{oauth: [https://www.googleapis.com/auth/spreadsheets.readonly]}, {token: []}]
      parameters:
        - &spreadsheet-id {name: spreadsheetId, in: path, required: true, description: The part of its URL after `/d/`., schema: {type: string}}
      x-reply: *spreadsheet-reply

  /spreadsheets/{spreadsheetId}/values/{range}:
    get:
      operationId: GetValues
      summary: Read a range of cells
      description: Empty rows and cells at the end are left out. Read a large sheet in ranges of rows.
      tags: [values]
      security: *may-spreadsheets-readonly
      parameters:
        - *spreadsheet-id
        - &range {name: range, in: path, required: true, description: "In A1 notation, such as `Orders!A1:D50`, `'Q3 plan'!A:C`, or a sheet's name.", schema: {type: string}}
        - &value-render-option {name: valueRenderOption, in: query, description: As they are shown unless given., schema: {type: string, enum: [FORMATTED_VALUE, UNFORMATTED_VALUE, FORMULA]}}
    put:
      operationId: UpdateValues
      summary: Write over a range of cells
      tags: [values]
      security: *may-spreadsheets
      parameters:
        - *spreadsheet-id
        - *range
        - &value-input-option
          name: valueInputOption
          in: query
          description: RAW, the default, keeps text as text. USER_ENTERED reads formulas, dates and numbers as if they were typed.
          schema: {type: string, enum: [RAW, USER_ENTERED]}
      x-query: {valueInputOption: RAW}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [values]
              additionalProperties: false
              properties: &values-fields
                values: {type: array, items: {type: array, items: {type: [string, number, boolean]}}, description: "Rows, each a list of cells."}

  /spreadsheets/{spreadsheetId}/values:batchGet:
    get:
      operationId: GetManyValues
      summary: Read several ranges
      tags: [values]
      security: *may-spreadsheets-readonly
      parameters:
        - *spreadsheet-id
        - {name: ranges, in: query, required: true, description: In A1 notation., schema: {type: array, items: {type: string}}}
        - *value-render-option

  /spreadsheets/{spreadsheetId}/values/{range}:append:
    post:
      operationId: AppendRows
      summary: Add rows after the last row of a table
      tags: [values]
      security: *may-spreadsheets
      parameters: [*spreadsheet-id, *range, *value-input-option]
      x-query: {valueInputOption: RAW, insertDataOption: INSERT_ROWS}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [values]
              additionalProperties: false
              properties: *values-fields

  /spreadsheets/{spreadsheetId}/values/{range}:clear:
    post:
      operationId: ClearValues
      summary: Empty a range of cells
      description: Their formatting stays.
      tags: [values]
      x-effect: destructive
      security: *may-spreadsheets
      parameters: [*spreadsheet-id, *range]

  "/spreadsheets/{spreadsheetId}:batchUpdate#add":
    post:
      operationId: AddSheet
      summary: Add a sheet
      tags: [sheets]
      security: *may-spreadsheets
      parameters: [*spreadsheet-id]
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [title], additionalProperties: false, properties: {title: {type: string}}}
      x-send: {requests: [{addSheet: {properties: $}}]}

  "/spreadsheets/{spreadsheetId}:batchUpdate#rename":
    post:
      operationId: RenameSheet
      summary: Rename a sheet
      tags: [sheets]
      security: *may-spreadsheets
      parameters: [*spreadsheet-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sheetId, title]
              additionalProperties: false
              properties: {sheetId: {type: integer, description: From GetSpreadsheet.}, title: {type: string}}
      x-send: {requests: [{updateSheetProperties: {properties: $, fields: title}}]}

  "/spreadsheets/{spreadsheetId}:batchUpdate#delete":
    post:
      operationId: DeleteSheet
      summary: Delete a sheet and its cells
      tags: [sheets]
      x-effect: destructive
      security: *may-spreadsheets
      parameters: [*spreadsheet-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sheetId]
              additionalProperties: false
              properties: {sheetId: {type: integer, description: From GetSpreadsheet.}}
      x-send: {requests: [{deleteSheet: $}]}

  "/spreadsheets/{spreadsheetId}:batchUpdate#rows":
    post:
      operationId: DeleteRows
      summary: Delete rows, and move those below up
      tags: [sheets]
      x-effect: destructive
      security: *may-spreadsheets
      parameters: [*spreadsheet-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sheetId, startIndex, endIndex]
              additionalProperties: false
              properties:
                sheetId: {type: integer, description: From GetSpreadsheet.}
                startIndex: {type: integer, minimum: 0, description: "The first row, counted from 0: row 5 is 4."}
                endIndex: {type: integer, minimum: 1, description: "The row after the last, counted from 0."}
      x-send: {requests: [{deleteDimension: {range: {$merge: $rest, dimension: ROWS}}}]}

  "/spreadsheets/{spreadsheetId}:batchUpdate#replace":
    post:
      operationId: FindAndReplace
      summary: Replace text throughout a sheet
      tags: [sheets]
      security: *may-spreadsheets
      parameters: [*spreadsheet-id]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [sheetId, find, replacement]
              additionalProperties: false
              properties:
                sheetId: {type: integer, description: From GetSpreadsheet.}
                find: {type: string}
                replacement: {type: string}
                matchCase: {type: boolean}
                matchEntireCell: {type: boolean}
      x-send: {requests: [{findReplace: $}]}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-default-scopes: [https://www.googleapis.com/auth/drive.metadata.readonly, https://www.googleapis.com/auth/spreadsheets, https://www.googleapis.com/auth/spreadsheets.readonly]
      x-revocation-url: https://oauth2.googleapis.com/revoke
      flows:
        authorizationCode:
          authorizationUrl: https://accounts.google.com/o/oauth2/v2/auth
          tokenUrl: https://oauth2.googleapis.com/token
          scopes:
            https://www.googleapis.com/auth/spreadsheets.readonly: Read spreadsheets.
            https://www.googleapis.com/auth/spreadsheets: Also change them.
            https://www.googleapis.com/auth/drive.metadata.readonly: Find spreadsheets by name.
    token: {type: http, scheme: bearer, description: A user's access token. It lasts about an hour.}
