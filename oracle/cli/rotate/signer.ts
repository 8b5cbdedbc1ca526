import { needKey } from "../keys.ts";
import { type Need, when } from "../needs.ts";
import { ELSEWHERE, isElsewhere } from "../signing.ts";
import { KEY_ROLES } from "./file.ts";

/** The key of the role that --as names, or else of either, unless the signature is made elsewhere. */
export const SIGNER_NEEDS: Need[] = [
  when((flags) => !isElsewhere(flags) && !flags.as, needKey([...KEY_ROLES], ELSEWHERE)),
  ...KEY_ROLES.map((role) => when((flags) => !isElsewhere(flags) && flags.as === role, needKey([role], ELSEWHERE))),
];
