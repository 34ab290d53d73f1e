import * as z from 'zod';
import { modelName } from '../commands/definition.js';
import { dollars, minutes, numeric, secret, text, webAddress } from './values.js';

/** Dollars for a million tokens. */
const rate = numeric(z.number().min(0).max(1_000_000));

export const Price = z.strictObject({
  input: rate,
  output: rate,
  cache_read: rate.optional(),
  cache_write: rate.optional(),
});
export type Price = z.infer<typeof Price>;

const limit = dollars.nullable();

export const FleetBudget = z.strictObject({
  run_usd: limit.default(50),
  daily_usd: limit.default(null),
  monthly_usd: limit.default(null),
});

export const ProjectBudget = z
  .strictObject({ run_usd: limit, daily_usd: limit, monthly_usd: limit })
  .partial();

/** It becomes part of a query. An old project's id may start with a domain, as in `example.com:app`. */
const bigQueryTable = z
  .string()
  .regex(
    /^([a-z0-9.-]+:)?[a-z][a-z0-9-]*\.\w+\.\w[\w-]*$/,
    'must be a BigQuery table, as in "project.dataset.gcp_billing_export_v1_0A1B2C_3D4E5F_6A7B8C"',
  );

const Providers = z
  .strictObject({
    anthropic: z.strictObject({ admin_api_key: secret, base_url: webAddress.optional() }),
    openai: z.strictObject({ org_api_key: secret, base_url: webAddress.optional() }),
    google: z.strictObject({
      service_account_file: text,
      billing_table: bigQueryTable,
      services: z.array(text).min(1, 'must name at least one service').default(['Vertex AI', 'Gemini API']),
      base_url: webAddress.optional(),
    }),
  })
  .partial();
export type ProvidersConfig = z.infer<typeof Providers>;

export const CostConfig = z.strictObject({
  poll_interval_minutes: minutes.default(60),
  prices: z.record(modelName, Price).default({}),
  providers: Providers.default({}),
});
export type CostConfig = z.infer<typeof CostConfig>;
