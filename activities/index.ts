import type { BillingActivities } from './billing.js';
import type { CheckoutActivities } from './checkouts.js';
import type { CheckActivities, GateActivities, MergeActivities } from './checks.js';
import type { ErrandActivities } from './errands.js';
import type { DependencyActivities, PlanActivities } from './graphs.js';
import type { HandoverActivities } from './handover.js';
import type { PeriodicActivities, RetentionActivities } from './periodic.js';
import type { EnvironmentActivities, ProvisionActivities } from './provision.js';
import type { RunActivities } from './runs.js';
import type { SessionActivities } from './sessions.js';
import type { UpgradeActivities } from './upgrades.js';

export * from './billing.js';
export * from './checkouts.js';
export * from './checks.js';
export * from './errands.js';
export * from './graphs.js';
export * from './handover.js';
export * from './node-requests.js';
export * from './periodic.js';
export * from './provision.js';
export * from './runs.js';
export * from './sessions.js';
export * from './upgrades.js';

export type Activities = RunActivities &
  SessionActivities &
  GateActivities &
  CheckActivities &
  MergeActivities &
  ErrandActivities &
  HandoverActivities &
  EnvironmentActivities &
  ProvisionActivities &
  CheckoutActivities &
  DependencyActivities &
  PlanActivities &
  PeriodicActivities &
  RetentionActivities &
  UpgradeActivities &
  BillingActivities;
