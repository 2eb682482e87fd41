import type { AnchoredFinding, ItemOf } from '../protocol/items';
import type { Database } from './database';

/** The findings stay in their items, so they go with their thread. Only dismissals have rows of their own. */
export class FindingTable {
  constructor(private readonly db: Database) {}

  latest(cwd: string): { id: string; finding: AnchoredFinding }[] {
    // By time, since a fork gives an old review a new key.
    const row = this.db
      .sql(
        `SELECT json FROM items INDEXED BY reviews
         CROSS JOIN turns ON turn_key = turns.key CROSS JOIN threads ON thread_id = threads.id
         WHERE json LIKE '{"type":"exitedReviewMode"%' AND status = 'completed' AND cwd = ?
         ORDER BY json ->> 'startedAtMs' DESC LIMIT 1`,
      )
      .get(cwd);
    if (!row) return [];
    const review: ItemOf<'exitedReviewMode'> = JSON.parse(row.json as string);
    const dismissal = this.db.sql('SELECT 1 FROM dismissed_findings WHERE id = ?');
    return review['reins/findings']
      .map((finding, index) => ({ id: `${review.id}/${index}`, finding }))
      .filter(({ id }) => !dismissal.get(id));
  }

  dismiss(id: string): void {
    this.db.transaction(() => this.db.sql('INSERT OR IGNORE INTO dismissed_findings VALUES (?)').run(id));
  }
}
