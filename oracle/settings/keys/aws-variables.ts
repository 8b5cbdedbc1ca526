/** Each of these says who is calling, so they must not come from two places. */
const IDENTITY = ["AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"];

/**
 * The AWS_ variables of a .env file that the environment leaves room for. Where the environment names a caller, the
 * file's is left out whole: its profile would win over the environment's key, and its token would spoil that key.
 */
export function awsVariables(file: NodeJS.Dict<string>, environment: NodeJS.Dict<string>): NodeJS.Dict<string> {
  const hasCaller = Boolean(environment.AWS_PROFILE || environment.AWS_ACCESS_KEY_ID);
  const isTaken = (name: string): boolean => Boolean(environment[name]) || (hasCaller && IDENTITY.includes(name));
  return Object.fromEntries(
    Object.entries(file).filter(([name, value]) => name.startsWith("AWS_") && value && !isTaken(name)),
  );
}
