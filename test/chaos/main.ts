import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import * as z from 'zod';
import { packageFile } from '../../platform/paths.js';
import { messageOf } from '../../protocol/errors.js';
import { drawFaults } from './faults.js';
import { Fleet } from './fleet.js';
import { breakEveryGuarantee } from './sabotage.js';
import { judge, workThrough } from './seed.js';

const USAGE = 'Usage: npm run chaos -- --seed N [--faults N] [--sabotage], with whole numbers.';

function readCommandLine() {
  const { values } = parseArgs({
    options: {
      seed: { type: 'string' },
      faults: { type: 'string', default: '10' },
      sabotage: { type: 'boolean', default: false },
    },
  });
  const whole = z.coerce.number().int().nonnegative();
  const { data } = z.object({ seed: whole, faults: whole, sabotage: z.boolean() }).safeParse(values);
  if (!data) throw new Error(USAGE);
  return data;
}

async function runSeed({ seed, faults, sabotage }: ReturnType<typeof readCommandLine>) {
  const fleet = await Fleet.prepare();
  // The programs have process groups of their own, so Ctrl-C does not reach them.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => void fleet.destroy().finally(() => process.exit(130)));

  try {
    await workThrough(fleet, drawFaults(seed, faults), console.log);
    console.log(`${fleet.struck.length} faults have struck the fleet at its work.`);
    if (sabotage) await breakEveryGuarantee(fleet);
    const { evidence, verdicts, hasPassed } = await judge(fleet);
    for (const { name, breaches } of verdicts)
      console.log([`${breaches.length === 0 ? 'ok  ' : 'FAIL'} ${name}`, ...breaches].join('\n       '));
    if (sabotage) return verdicts.every(({ breaches }) => breaches.length > 0);
    if (hasPassed) return true;

    const file = packageFile(`.scratch/chaos-${seed}.json`);
    writeFileSync(
      file,
      JSON.stringify({ ...evidence, log: fleet.stack.machine.logs().split('\n') }, null, 1),
    );
    console.log(`The evidence and the logs are in ${file}.`);
    return false;
  } finally {
    await fleet.destroy();
  }
}

try {
  process.exitCode = (await runSeed(readCommandLine())) ? 0 : 1;
} catch (error) {
  console.error(`chaos: ${messageOf(error)}`);
  process.exitCode = 2;
}
