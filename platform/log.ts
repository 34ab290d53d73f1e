import pino, { type Logger } from 'pino';
import { createSecretMasker } from '../protocol/config/secrets.js';

export type { Logger };

/** Logs JSON lines to stderr at HAL_LOG_LEVEL. `secrets` and Hal's tokens are masked in every line. */
export function createLogger(program: string, secrets: string[]): Logger {
  const wanted = process.env.HAL_LOG_LEVEL ?? '';
  const destination = pino.destination({ fd: 2, sync: true });
  // A full disk or a closed terminal must not crash the program.
  destination.on('error', () => {});

  return pino(
    {
      level: wanted === 'silent' || wanted in pino.levels.values ? wanted : 'info',
      hooks: { streamWrite: createSecretMasker(secrets) },
      base: { program },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    destination,
  );
}
