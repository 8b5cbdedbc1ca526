// The version of the deployment record that is written today.
export * from "./v1/deployment-record.ts";
