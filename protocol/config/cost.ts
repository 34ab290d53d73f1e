import * as z from 'zod';
import { modelName } from '../commands/definition.js';
import { dollars, minutes, numeric, secret, text, webAddress } from './values.js';

/** Dollars for a million tokens. */
const rate = numeric(z.number().min(0).max(1_000_000));

/** Not strict, because a newer supervisor may send a node extra keys. */
export const Price = z.object({
  input: rate.describe(
    'What the model `provider/model` [costs](cost.md#prices), in dollars for a million input tokens.',
  ),
  output: rate.describe('The same for output, reasoning included.'),
  cache_read: rate
    .optional()
    .describe("The same for tokens read from the provider's cache. With none, `input` holds."),
  cache_write: rate
    .optional()
    .describe('The same for tokens written to that cache. With none, `input` holds.'),
});
export type Price = z.infer<typeof Price>;

const FALLBACK_PRICE: Price = { input: 3, output: 15, cache_read: 0.3, cache_write: 3.75 };

/** The prices as a node is told them. */
export const Pricing = z.object({
  prices: z.record(z.string(), Price).default({}),
  fallbackPrice: Price.default(FALLBACK_PRICE),
});
export type Pricing = z.infer<typeof Pricing>;

const limit = dollars.nullable();

export const FleetBudget = z.strictObject({
  run_usd: limit.default(50).describe("Each run's [budget](cost.md#budgets), in dollars. `null` is none."),
  daily_usd: limit.default(null).describe("The fleet's budget for a day in `timezone`."),
  monthly_usd: limit.default(null).describe("The fleet's budget for a calendar month."),
});

export const ProjectBudget = z
  .strictObject({
    run_usd: limit.describe(
      "The budget of each of its runs. A project's wins over its team's, and that over the global one.",
    ),
    daily_usd: limit.describe("Its own budget for a day, beside the fleet's."),
    monthly_usd: limit.describe('Its own budget for a calendar month.'),
  })
  .partial();

/** Strict, because it is interpolated into SQL. An old project's id may start with a domain: `example.com:app`. */
const bigQueryTable = z
  .string()
  .regex(
    /^([a-z0-9.-]+:)?[a-z][a-z0-9-]*\.\w+\.\w[\w-]*$/,
    'must be a BigQuery table, as in "project.dataset.gcp_billing_export_v1_0A1B2C_3D4E5F_6A7B8C"',
  );

const Providers = z
  .strictObject({
    anthropic: z.strictObject({
      admin_api_key: secret.describe('An Admin API key of the organisation.'),
      base_url: webAddress.optional().describe("In place of the API's address, without `/v1`."),
    }),
    openai: z.strictObject({
      org_api_key: secret.describe('An admin key of the organisation.'),
      base_url: webAddress.optional().describe("In place of the API's address, with `/v1`."),
    }),
    google: z.strictObject({
      service_account_file: text.describe('The JSON key file of a service account.'),
      billing_table: bigQueryTable.describe('The billing export in BigQuery, as `project.dataset.table`.'),
      services: z
        .array(text)
        .min(1, 'must name at least one service')
        .default(['Vertex AI', 'Gemini API'])
        .describe(
          "The Google Cloud services that count, as the export's `service.description` names them. `Vertex AI` includes the Claude models.",
        ),
      max_scan_gib: numeric(z.number().min(0.01).max(1_000_000))
        .default(20)
        .describe('The most that one poll may scan in BigQuery, which refuses a larger query at no charge.'),
      base_url: webAddress.optional().describe("In place of BigQuery's address."),
    }),
  })
  .partial();
export type ProvidersConfig = z.infer<typeof Providers>;

export const CostConfig = z.strictObject({
  poll_interval_minutes: minutes
    .default(60)
    .describe("The time between polls of the providers' [bills](billing.md)."),
  prices: z.record(modelName, Price.strict()).default({}),
  fallback_price: Price.extend({
    input: rate.describe(
      'What a model with [no price](cost.md#prices) is charged, in dollars for a million input tokens.',
    ),
  })
    .strict()
    .default(FALLBACK_PRICE),
  providers: Providers.default({}),
});
export type CostConfig = z.infer<typeof CostConfig>;
