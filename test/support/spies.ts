import { afterTest } from "./lifetime.ts";

/** A function that does what `behaviour` does, and lists each call's `this` and `arguments` in its `calls`. */
export function spy(behaviour) {
  function spied(...args) {
    spied.calls.push({ this: this, arguments: args });
    return behaviour.apply(this, args);
  }
  spied.calls = [];
  return spied;
}

/** Puts a spy in place of a method, until the test ends or the spy's `restore` is called. */
export function spyOn(owner, name, behaviour = owner[name]) {
  const original = owner[name];
  const spied = spy(behaviour);
  spied.original = original;
  spied.restore = () => {
    // Spies on one method may end in any order, and the last to end must leave the real one.
    let real = original;
    while (real.original) real = real.original;
    owner[name] = real;
  };
  owner[name] = spied;
  afterTest(spied.restore);
  return spied;
}
