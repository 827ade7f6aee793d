//! Turns Swagger, OpenAPI and Power Platform definitions into tools and HTTP requests.
