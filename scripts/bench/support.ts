/** A module of test/support. Those have no types, so the caller says what it takes from one. */
export const support = async <Module>(name: string): Promise<Module> =>
  (await import(import.meta.resolve(`../../test/support/${name}.ts`))) as Module;
