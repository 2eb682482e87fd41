import { useHasEditor } from '../context';
import { IconButton } from '../controls';
import { useRequest } from '../use-request';
import { ModelChoice } from './model-choice';

const editor = { id: 'editor', name: 'the editor' };

/** The models that need no key: those of local servers, and the editor's own. `trigger` looks again. */
export function FoundModels({ trigger }: { trigger: unknown }) {
  const local = useRequest('reins/providers/discover', {}, trigger);
  const own = useRequest('reins/providers/models', { modelProvider: editor.id }, trigger);
  const hasEditor = useHasEditor();
  const servers = local.data?.servers ?? [];
  const editorModels = own.data?.models ?? [];
  const missing = [
    servers.length === 0 && 'No Ollama, LM Studio, llama.cpp or vLLM with a model is running.',
    hasEditor && editorModels.length === 0 && (own.error ?? 'No extension gives the editor a model.'),
  ];

  function lookAgain() {
    local.reload();
    own.reload();
  }

  return (
    <section>
      <div className="section-header">
        <h2>Use a model that you have</h2>
        <IconButton icon="refresh" label="Look again" onClick={lookAgain} />
      </div>
      {servers.map((server) => (
        <ModelChoice key={server.id} provider={server} models={server.models} />
      ))}
      {editorModels.length > 0 && <ModelChoice provider={editor} models={editorModels} />}
      <p className="muted" role="status">
        {local.loading || own.loading ? 'Looking…' : missing.filter(Boolean).join(' ')}
      </p>
    </section>
  );
}
