openapi: 3.0.3
info:
  title: Sample Notes
  description: Private notes, kept in memory, to try Connectory against.
  version: "1.0"
  contact:
    name: Connectory
servers:
  - url: https://notes.example
security:
  - oauth: [notes]
  - apiKey: []
  - bearer: []
  - basic: []
paths:
  /me:
    get:
      operationId: whoAmI
      summary: Say who the caller is, and how they authenticated
      responses:
        "200":
          description: The caller
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Caller" }
  /notes:
    get:
      operationId: listNotes
      summary: List the caller's notes, oldest first
      parameters:
        - name: q
          in: query
          description: Only notes whose title contains this text
          schema: { type: string }
        - name: limit
          in: query
          description: At most this many notes
          schema: { type: integer, minimum: 1 }
      responses:
        "200":
          description: The notes
          content:
            application/json:
              schema:
                type: array
                items: { $ref: "#/components/schemas/Note" }
    post:
      operationId: createNote
      summary: Create a note
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: { type: string, description: One line that names the note }
                text: { type: string, description: What the note says }
      responses:
        "201":
          description: The new note
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Note" }
  /notes/{id}:
    parameters:
      - name: id
        in: path
        required: true
        description: The note's id
        schema: { type: integer }
    get:
      operationId: getNote
      summary: Read one note
      responses:
        "200":
          description: The note
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Note" }
        "404":
          description: The caller has no such note
    delete:
      operationId: deleteNote
      summary: Delete a note for good
      responses:
        "204":
          description: The note is gone
        "404":
          description: The caller has no such note
components:
  schemas:
    Caller:
      type: object
      properties:
        user: { type: string }
        auth:
          type: string
          enum: [api_key, bearer, basic, oauth2, client_credentials]
    Note:
      type: object
      properties:
        id: { type: integer }
        owner: { type: string }
        title: { type: string }
        text: { type: string }
  securitySchemes:
    oauth:
      type: oauth2
      flows:
        authorizationCode:
          authorizationUrl: https://notes.example/oauth/authorize
          tokenUrl: https://notes.example/oauth/token
          scopes:
            notes: Read and write your notes
        clientCredentials:
          tokenUrl: https://notes.example/oauth/token
          scopes:
            notes: Read and write the client's notes
    apiKey:
      type: apiKey
      in: header
      name: X-API-Key
    bearer:
      type: http
      scheme: bearer
    basic:
      type: http
      scheme: basic
