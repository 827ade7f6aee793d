# Download a file, and share another.
scopes: ["files:read", "files:write"]
steps:
  - {call: ListFiles, with: {channel: C1}, sends: "GET /files.list?channel=C1", answer: {ok: true, files: [{id: F1, thumb_64: x}]}, gives: {files: [{id: F1}]}}
  - {call: DownloadFile, with: {path: T1-F1/download/a.json}, sends: GET /files-pri/T1-F1/download/a.json, answer: {ok: false}}
  - {call: StartUpload, with: {body: {filename: b.txt, length: 5}}, sends: POST /files.getUploadURLExternal, body: [length=5], answer: {ok: true, upload_url: "https://files.slack.com/upload/v1/ABC", file_id: F2}}
  - {call: UploadFileContent, with: {ticket: ABC, body: {text: Notes}}, sends: POST /upload/v1/ABC, body: [Notes], answer: OK - 5}
  - call: FinishUpload
    with: {body: {files: [{id: F2}], channel_id: C1}}
    sends: POST /files.completeUploadExternal
    body: ['files=[{"id":"F2"}]', channel_id=C1]
    answer: {ok: true, files: [{id: F2}]}
    gives: {files: [{id: F2}]}
