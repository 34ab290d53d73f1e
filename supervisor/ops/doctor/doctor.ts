import { doctorCommand } from '../../../protocol/commands/index.js';
import { type Capability, handleAfter, pageWithin } from '../../core/index.js';
import { examineNodes, type NodeParts } from './nodes.js';
import { examineSetup, type SetupParts } from './setup.js';

/** The `doctor` command. It changes nothing, and sends no message. */
export function createDoctor(needs: SetupParts & NodeParts): Capability {
  const doctor = handleAfter(doctorCommand, async (page) => {
    const items = [...examineSetup(needs), ...(await examineNodes(needs))];
    return () => pageWithin(items, page);
  });
  return { commands: [doctor] };
}
