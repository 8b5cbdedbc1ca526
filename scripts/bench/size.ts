/** `--trial` shows that each part runs to its end. Its inputs are too small for its figures to mean much. */
export const TRIAL = "--trial";

export const sized = <Size>(full: Size, trial: Size): Size => (process.argv.includes(TRIAL) ? trial : full);
