import type { KeyPath } from './problems.js';

/** Reads from values that may have failed validation, so that one problem does not hide the next. */
export function valueAt(values: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (value, key) => (typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined),
    values,
  );
}

export function textAt(values: unknown, path: KeyPath): string | undefined {
  const value = valueAt(values, path);
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}
