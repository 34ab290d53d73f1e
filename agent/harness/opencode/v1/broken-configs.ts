import { statSync } from 'node:fs';
import * as z from 'zod';
import { HalError } from '../../../../protocol/errors.js';

/** Only these fields are read: the rest quotes the file, which may hold API keys. */
export const ConfigError = z.object({
  name: z.string().startsWith('Config'),
  data: z.object({ path: z.string() }),
});

/** The config files that opencode failed to read. It caches that error, so a fixed file needs a new process. */
export class BrokenConfigs {
  private readonly modifiedAt = new Map<string, number | undefined>();

  constructor(private readonly replaceOpencode: () => Promise<void>) {}

  async explain({ name, data: { path } }: z.infer<typeof ConfigError>): Promise<HalError> {
    const now = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (!this.modifiedAt.has(path)) this.modifiedAt.set(path, now);
    if (this.modifiedAt.get(path) === now) {
      return new HalError('harness_failed', `opencode cannot read ${path} (${name}).`, 'Correct that file.');
    }
    await this.replaceOpencode();
    return new HalError('harness_restarting', `opencode is restarted, as ${path} has changed.`);
  }
}
