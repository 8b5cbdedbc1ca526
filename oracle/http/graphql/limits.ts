// What one query may ask for. Each limit is checked before the database is touched.
import { GraphQLError } from "graphql";

export const QUERY_LIMITS = {
  tokens: 2_000,
  depth: 8,
  /** Fields and fragments, counted each time that they are spread. */
  selections: 400,
  aliasLength: 64,
  /** Fields that read entities. Each is a statement for the database. */
  reads: 25,
  /** Those of them that no key narrows. */
  scans: 5,
  filterValues: 1_000,
  first: 1_000,
  skip: 5_000,
  /** If every list came back full. */
  rows: 25_000,
  /** Those rows, times the fields asked of each. */
  values: 250_000,
};

export type RefusalCode = "too_deep" | "too_wide" | "too_many_rows" | "invalid_query";

export const refusal = (code: RefusalCode, message: string): GraphQLError =>
  new GraphQLError(message, { extensions: { code } });
