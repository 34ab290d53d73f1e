import { createInterface } from 'node:readline';
import { Args, Command, Flags } from '@oclif/core';
import { nodesCommand } from '../../protocol/commands/index.js';
import { securedBy } from '../../protocol/config/agent.js';
import { Client } from '../client/client.js';
import {
  parseToken,
  tokenFromFlagOrEnv,
  findUrl,
  loginFile,
  saveLogin,
  findPin,
} from '../client/connection.js';
import { usageError } from '../errors.js';
import { GLOBAL_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';

export class Login extends Command {
  static override summary = "Check a supervisor's address and token, and save them for later commands.";
  static override description = 'The token comes from --token, else HAL_TOKEN, else standard input.';
  static override examples = [
    'halctl login hub:8420 --pin sha256//…',
    'halctl login https://hub.example.com < token.txt',
  ];
  static override flags = {
    ...GLOBAL_FLAGS,
    pin: Flags.string({
      description: "The pin of the supervisor's own certificate, from its log; else HAL_PIN",
    }),
  };
  static override args = {
    url: Args.string({ description: "The supervisor's address", ignoreStdin: true }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Login);

    const address = findUrl(args.url ?? flags.url);
    if (address === undefined)
      throw usageError('URL is missing.', 'Give it: `halctl login https://hub:8420`.');
    const pin = findPin(flags.pin, address);
    const url = securedBy(pin, address);
    const token = tokenFromFlagOrEnv(flags.token) ?? (await readToken(url));

    await new Client({ url, token, pin }).call(nodesCommand, {});
    saveLogin({ url, token, pin });

    if (flags.json) processTerminal().printJson({ url, file: loginFile() });
    else processTerminal().print(`Logged in to ${url}. The token is saved in ${loginFile()}.`);
  }
}

async function readToken(url: string): Promise<string> {
  const { isTTY } = process.stdin;
  // With no `output` stream, readline does not echo the token.
  const lines = createInterface({ input: process.stdin, terminal: isTTY });
  if (isTTY) processTerminal().printStderr(`Paste the token for ${url}, then press Enter. It is not shown.`);

  try {
    for await (const line of lines) return parseToken(line);
  } finally {
    lines.close();
  }
  throw usageError('No token was given.', 'Give it with --token, in HAL_TOKEN, or on standard input.');
}
