import { dismiss, toasts } from "../state/toasts";
import { Icon } from "./icon";

export function Toasts() {
  return (
    <div class="toasts" role="log" aria-label="Outcomes">
      {toasts.value.map((toast) => (
        <div key={toast} class={`notice ${toast.tone}`}>
          <Icon name={toast.tone === "good" ? "check" : "warning"} />
          <p class="grow">{toast.text}</p>
          <button class="plain" aria-label="Dismiss" onClick={() => dismiss(toast)}>
            <Icon name="cross" />
          </button>
        </div>
      ))}
    </div>
  );
}
