import type { Role } from '../../../protocol/roles/role.js';

export function projectInstructions(agentMd: string | null | undefined): string[] {
  return agentMd ? [`Instructions from AGENT.md:\n${agentMd}`] : [];
}

export function roleInstructions(role: Role | null): string[] {
  return role ? [`You work in the role "${role.name}".\n\n${role.instructions}`] : [];
}
