// Plan mode, and what follows a plan.
import type { Turn } from '../protocol/threads';
import { hasAnswer } from './item-summaries';
import type { Mode } from './modes';

export const planMode = { label: 'Plan', description: 'Only reads, and ends in a plan for you to approve.' };

export const carryOutPrompt = 'Carry out the plan.';

export const modeToCarryOut = (current: Mode): Mode => (current === 'readOnly' ? 'auto' : current);

export const wasPlanning = ({ items }: Turn) =>
  items.findLast((item) => item.type === 'userMessage')?.['reins/planning'] === true;

export const endsInPlan = (turn: Turn) => turn.status === 'completed' && wasPlanning(turn) && hasAnswer(turn);
