import { Problem } from "../../../oracle/protocol/problems.ts";

/** The code of the problem that `decide` throws, or "taken". */
export function answerOf(decide) {
  try {
    decide();
    return "taken";
  } catch (error) {
    if (error instanceof Problem) return error.code;
    throw error;
  }
}
