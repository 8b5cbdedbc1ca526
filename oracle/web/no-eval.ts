// Every page imports this first. Otherwise zod tries `new Function` as its schemas load, which the policy forbids.
import { config } from "zod";

config({ jitless: true });
