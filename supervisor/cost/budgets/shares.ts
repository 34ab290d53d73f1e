// How much of a shared budget one run gets at a time. Amounts are in micro-dollars.

/** A run begins with so small a part that hundreds of idle ones strand little, and doubles it while it keeps spending. */
const FIRST_PART = 1 / 500;
const LARGEST_PART = 1 / 20;

export interface Headroom {
  limit: number;
  /** Neither spent nor in any allowance. */
  free: number;
}

/** `last` is the run's previous allowance in this turn, or 0. Gives 0 if one of the budgets has nothing free. */
export function shareOf(headrooms: Headroom[], last: number): number {
  const shares = headrooms.map(({ limit, free }) => {
    const [first, largest] = [limit * FIRST_PART, limit * LARGEST_PART];
    // Half of what is free, so that no one run gets all that is left.
    return Math.min(Math.max(first, Math.min(2 * last, largest, free / 2)), free);
  });
  return Math.max(0, Math.ceil(Math.min(...shares)));
}

const CENT = 10_000;
const SMALLEST_BASE = 100 * CENT;

/** Half the budget again, or more if that would be used up already. */
export function raiseFor({ base, limit, spent }: { base: number; limit: number; spent: number }): number {
  const step = (base || SMALLEST_BASE) / 2;
  const overrun = spent - limit;
  return Math.ceil((overrun > step / 2 ? overrun + step : step) / CENT) * CENT;
}
