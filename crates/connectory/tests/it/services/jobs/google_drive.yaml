# Read a document, upload a summary of it, and share that.
scopes: [drive.readonly, drive]
steps:
  - {call: SearchFiles, with: {q: name contains 'Q3'}, sends: "GET /drive/v3/files?q=name contains 'Q3'&corpora=allDrives", answer: {files: [{id: f1, name: Q3}]}}
  - {call: ExportFile, with: {fileId: f1, mimeType: text/markdown}, sends: "GET /drive/v3/files/f1/export?mimeType=text/markdown", answer: "# Q3"}
  - call: UploadFile
    with: {body: {file: {filename: s.md, content_type: text/markdown, text: All is well}, metadata: {name: Summary}}}
    sends: POST /upload/drive/v3/files?uploadType=multipart
    body: ["application/json\r\n\r\n{\"name\":\"Summary\"}", "text/markdown\r\n\r\nAll is well"]
    answer: {id: f2, name: Summary}
  - {call: ShareFile, with: {fileId: f2, body: &grant {type: user, role: reader, emailAddress: ana@example.com}}, sends: POST /drive/v3/files/f2/permissions, body: *grant, answer: {id: p1}}
  - {call: TrashFile, with: {fileId: f1}, sends: PATCH /drive/v3/files/f1, body: {trashed: true}, answer: {id: f1, trashed: true}}
