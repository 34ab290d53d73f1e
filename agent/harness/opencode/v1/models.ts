import * as z from 'zod';
import { unknownModel } from '../names.js';
import type { OpencodeApi } from './api.js';

const Providers = z.object({
  providers: z.array(
    z.object({
      id: z.string(),
      models: z.record(z.string(), z.object({ limit: z.object({ context: z.number() }) })),
    }),
  ),
});

/** The models that opencode offers. A project's own config can add some, so they are read by directory. */
export class Models {
  private readonly contextLimits = new Map<string, number>();

  readonly contextLimitOf = (model: string): number | null => this.contextLimits.get(model) || null;

  constructor(private readonly api: OpencodeApi) {}

  async load(directory: string): Promise<string[]> {
    const { providers } = await this.api.read(Providers, (client, options) =>
      client.config.providers({ directory }, options),
    );
    return providers.flatMap(({ id, models }) =>
      Object.entries(models).map(([name, { limit }]) => {
        this.contextLimits.set(`${id}/${name}`, limit.context);
        return `${id}/${name}`;
      }),
    );
  }

  /** opencode reads a directory's config once, so a model that a person has just added takes a reload. */
  async require(model: string | null, directory: string): Promise<void> {
    if ((await this.load(directory)).includes(model ?? '') || model === null) return;
    await reloadIfIdle(this.api, directory);
    const known = await this.load(directory);
    if (!known.includes(model)) throw unknownModel(model, known);
  }
}

/** A reload aborts the directory's turns. */
async function reloadIfIdle(api: OpencodeApi, directory: string): Promise<void> {
  const busy = await api.read(z.looseObject({}), (client, options) =>
    client.session.status({ directory }, options),
  );
  if (Object.keys(busy).length > 0) return;
  await api.read(z.unknown(), (client, options) => client.instance.dispose({ directory }, options));
}
