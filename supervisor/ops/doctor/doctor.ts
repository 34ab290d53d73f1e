import { doctorCommand } from '../../../protocol/commands/index.js';
import { type Capability, prepareThenHandle, pageWithin } from '../../core/index.js';
import { examineNodes } from './nodes.js';
import { examineSetup, type SetupDeps } from './setup.js';

/** The `doctor` command. It changes nothing, and sends no message. */
export function createDoctor(deps: SetupDeps): Capability {
  const doctor = prepareThenHandle(doctorCommand, async (page) => {
    const items = [...examineSetup(deps), ...(await examineNodes(deps))];
    return () => pageWithin(items, page);
  });
  return { commands: [doctor] };
}
