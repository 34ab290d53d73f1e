import { createInterface } from 'node:readline';
import { Args, Command } from '@oclif/core';
import { nodesCommand } from '../../protocol/commands/index.js';
import { Client } from '../client/client.js';
import { checkedToken, givenToken, knownUrl, loginFile, saveLogin } from '../client/connection.js';
import { usageFailure } from '../failure.js';
import { GLOBAL_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';

export class Login extends Command {
  static override summary = "Check a supervisor's address and token, and save them for later commands.";
  static override description = 'The token comes from --token, else HAL_TOKEN, else standard input.';
  static override examples = ['halctl login http://hub:8420', 'halctl login hub:8420 < token.txt'];
  static override flags = GLOBAL_FLAGS;
  static override args = {
    url: Args.string({ description: "The supervisor's address", ignoreStdin: true }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Login);

    const url = knownUrl(args.url ?? flags.url);
    if (url === undefined) throw usageFailure('URL is missing.', 'Give it: `halctl login http://hub:8420`.');
    const token = givenToken(flags.token) ?? (await readToken(url));

    await new Client({ url, token }).call(nodesCommand, {});
    saveLogin({ url, token });

    if (flags.json) processTerminal().printJson({ url, file: loginFile() });
    else processTerminal().print(`Logged in to ${url}. The token is saved in ${loginFile()}.`);
  }
}

async function readToken(url: string): Promise<string> {
  const { isTTY } = process.stdin;
  // With no output to echo to, a token that is typed stays off the screen.
  const lines = createInterface({ input: process.stdin, terminal: isTTY });
  if (isTTY) processTerminal().tell(`Paste the token for ${url}, then press Enter. It is not shown.`);

  try {
    for await (const line of lines) return checkedToken(line);
  } finally {
    lines.close();
  }
  throw usageFailure('No token was given.', 'Give it with --token, in HAL_TOKEN, or on standard input.');
}
