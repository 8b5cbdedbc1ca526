// Questions for a person at a terminal.
import { isCancel, password, text } from "@clack/prompts";

export const isAtTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY);

async function answerTo(question: Promise<string | symbol>): Promise<string> {
  const answer = await question;
  if (isCancel(answer)) throw new Error("Stopped.");
  return answer as string;
}

/** `complaintOf` gives what is wrong with an answer, which is then asked for again. */
export function ask(
  message: string,
  usual: string | undefined,
  complaintOf: (text: string) => string | undefined,
): Promise<string> {
  const validate = (typed = ""): string | undefined => complaintOf(typed || (usual ?? ""));
  return answerTo(text({ message, placeholder: usual, defaultValue: usual, validate }));
}

export const askPassword = (message: string): Promise<string> => answerTo(password({ message }));
