import * as z from 'zod';
import { secret } from '../values.js';
import { chatId, chatKeys } from './section.js';

const channel = chatId(
  /^[CDG][A-Z\d]+$/,
  "must be a channel's id such as C0123456789, which ends its details",
);
const member = chatId(
  /^[UW][A-Z\d]+$/,
  'must be a member id such as U0123456789: choose Copy member ID in the profile',
);

export const Slack = z.strictObject({
  ...chatKeys(channel, member),
  app_token: secret.optional().describe('The app-level token, `xapp-…`. Without it Slack only gets alerts.'),
});
export type SlackConfig = z.infer<typeof Slack>;
