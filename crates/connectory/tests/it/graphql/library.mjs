// A real GraphQL server, GraphQL Yoga, with a small library behind a bearer token.
import { createServer } from "node:http";
import { GraphQLError } from "graphql";
import { createSchema, createYoga } from "graphql-yoga";

const typeDefs = `
  enum Shelf { FICTION SCIENCE }
  type Author { name: String! }
  type Book { id: ID! title: String! shelf: Shelf! author: Author! rating: Int }
  type PageInfo { hasNextPage: Boolean! endCursor: String }
  type BookConnection { nodes: [Book!]! pageInfo: PageInfo! }
  input NewBook { title: String! shelf: Shelf = FICTION }
  type BookPayload { book: Book! }
  type Query {
    "One book."
    book(id: ID!): Book
    books(first: Int, after: String, shelf: Shelf): BookConnection!
  }
  type Mutation { addBook(input: NewBook!): BookPayload! }
`;
const books = [{ id: "1", title: "Dunes", shelf: "SCIENCE" }];
const fail = (message, code) => {
  throw new GraphQLError(message, { extensions: { code } });
};
const resolvers = {
  Query: {
    book: (_, { id }) => books.find((book) => book.id === id) ?? fail("No such book", "NOT_FOUND"),
    books: (_, { first, after, shelf }) => {
      const rest = books.slice(Number(after ?? 0)).filter((book) => !shelf || book.shelf === shelf);
      const nodes = rest.slice(0, first ?? fail("Give `first`", "BAD_USER_INPUT"));
      return { nodes, pageInfo: { hasNextPage: rest.length > first, endCursor: nodes.at(-1)?.id } };
    },
  },
  Book: {
    author: () => ({ name: "Anonymous" }),
    rating: (book) => (book.id === "1" ? fail("Ratings are down", "UNAVAILABLE") : 5),
  },
  Mutation: {
    addBook: (_, { input }) => {
      books.push({ id: String(books.length + 1), ...input });
      return { book: books.at(-1) };
    },
  },
};

const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers }), logging: false });
const server = createServer((request, response) =>
  request.headers.authorization === "Bearer library-card"
    ? yoga(request, response)
    : response.writeHead(401).end(),
);
server.listen(0, "127.0.0.1", () =>
  console.log(`Listening at http://127.0.0.1:${server.address().port}/graphql`),
);
