import { useEffect, useRef, useState } from "preact/hooks";
import { ErrorNotice } from "./notice";

/** Lets a widget add style sheets under the content security policy. */
export const nonce = document.querySelector<HTMLElement>("link[nonce]")?.nonce ?? "";

interface Props {
  /** What the widget is, such as "editor". It is also the class of its element. */
  name: string;
  /** Loads the widget's code, and puts the widget in the element. It is called once. */
  mount: (parent: HTMLElement) => Promise<{ destroy: () => void }>;
}

/** A place for one of the large libraries in src/widgets, which draw their own elements. */
export function Widget({ name, mount }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const [error, setError] = useState<unknown>();
  useEffect(() => {
    const mounted = parent.current && mount(parent.current).catch(setError);
    return () => void mounted?.then((widget) => widget?.destroy());
  }, []);
  if (error === undefined) return <div ref={parent} class={name} />;
  return <ErrorNotice title={`Could not load the ${name}`} error={error} retry={() => location.reload()} />;
}
