// What one query may ask for. Each limit but the last is checked before the database is touched.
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
  /** Values about the schema itself. A whole introspection has a few thousand. */
  introspectedValues: 20_000,
  answerBytes: 8 * 2 ** 20,
};

/** A query within these is answered in about a millisecond. Any other is costly. */
export const QUICK_LIMITS = { reads: 5, scans: 0, filterValues: 20, rows: 210, values: 2_100 };

export type RefusalCode = "too_deep" | "too_wide" | "too_many_rows" | "too_large" | "invalid_query";

export const refusal = (code: RefusalCode, message: string): GraphQLError =>
  new GraphQLError(message, { extensions: { code } });
