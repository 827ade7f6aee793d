openapi: 3.0.3
info:
  title: LinkedIn
  version: "2"
  description: Share posts and articles on LinkedIn as the signed-in member.
  x-publisher: Connectory
  x-brand-color: "#0a66c2"
  x-category: Customers and sales
  x-register:
    url: https://www.linkedin.com/developers/apps
    steps: Create an app with the products Share on LinkedIn and Sign In with LinkedIn using OpenID Connect.
servers: [{url: "https://api.linkedin.com/v2"}]
security: [{oauth: []}, {token: []}]
x-probe: GetProfile

paths:
  /userinfo:
    get:
      operationId: GetProfile
      summary: Get the signed-in member's profile
      description: Its `sub` is the member's id, which sharing a post needs.
      tags: [members]
      responses: {"200": {$ref: "#/components/responses/Member"}}

  /ugcPosts:
    parameters:
      - &protocol {name: X-Restli-Protocol-Version, in: header, required: true, x-ms-visibility: internal, schema: {type: string, default: 2.0.0}}
    post:
      operationId: SharePost
      summary: Share a post or an article
      tags: [posts]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [author, lifecycleState, specificContent, visibility]
              properties:
                author: {type: string, description: "`urn:li:person:` and the `sub` of the member's profile."}
                lifecycleState: {type: string, x-ms-visibility: internal, default: PUBLISHED}
                specificContent:
                  type: object
                  required: [com.linkedin.ugc.ShareContent]
                  properties:
                    com.linkedin.ugc.ShareContent: {$ref: "#/components/schemas/Share"}
                visibility:
                  type: object
                  required: [com.linkedin.ugc.MemberNetworkVisibility]
                  properties:
                    com.linkedin.ugc.MemberNetworkVisibility: {type: string, enum: [PUBLIC, CONNECTIONS]}
      responses: {"201": {$ref: "#/components/responses/Post"}}

  /ugcPosts/{post}:
    parameters:
      - *protocol
      - {name: post, in: path, required: true, description: "The post's URN, such as urn:li:share:123.", schema: {type: string}}
    delete:
      operationId: DeletePost
      summary: Delete a post
      tags: [posts]
      responses: {"204": {description: The post is deleted.}}

components:
  securitySchemes:
    oauth:
      type: oauth2
      x-pkce: false
      x-default-scopes: [openid, profile, w_member_social]
      flows:
        authorizationCode:
          authorizationUrl: https://www.linkedin.com/oauth/v2/authorization
          tokenUrl: https://www.linkedin.com/oauth/v2/accessToken
          scopes:
            openid: See who the member is.
            profile: See the member's name and picture.
            email: See the member's email address.
            w_member_social: Share and delete posts as the member.
    token:
      type: http
      scheme: bearer
      description: An access token, from the token generator in LinkedIn's developer portal.

  responses:
    Member:
      description: The member.
      content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
    Post:
      description: The post's URN.
      content: {application/json: {schema: {type: object, properties: {id: {type: string}}}}}

  schemas:
    Share:
      type: object
      required: [shareCommentary, shareMediaCategory]
      properties:
        shareCommentary:
          type: object
          required: [text]
          properties:
            text: {type: string, maxLength: 3000}
        shareMediaCategory: {type: string, description: ARTICLE shares the link in `media`., enum: [NONE, ARTICLE]}
        media:
          type: array
          maxItems: 1
          items:
            type: object
            required: [status, originalUrl]
            properties:
              status: {type: string, x-ms-visibility: internal, default: READY}
              originalUrl: {type: string, description: The article's address.}
              title: {type: object, properties: {text: {type: string}}}
              description: {type: object, properties: {text: {type: string}}}
    Member:
      type: object
      properties:
        sub: {type: string}
        name: {type: string}
        given_name: {type: string}
        family_name: {type: string}
        picture: {type: string}
        email: {type: string}
