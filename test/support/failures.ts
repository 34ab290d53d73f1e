import pino from 'pino';

export const silentLog = pino({ level: 'silent' }, { write() {} });

/** What `work` throws, or undefined. */
export function thrownBy(work: () => unknown): unknown {
  try {
    work();
    return undefined;
  } catch (error) {
    return error;
  }
}

/** Stands in for a write to a full disk. */
export function failWithFullDisk(): never {
  throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
}
