import { effect, signal } from "@preact/signals";
import { Icon } from "./icon";

const themeKey = "berth.theme";
const theme = signal(localStorage.getItem(themeKey) ?? "system");
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

export function ThemePicker() {
  return (
    <label class="nav-item theme">
      <Icon name="theme" />
      <span class="grow">Theme</span>
      <select
        value={theme}
        onChange={({ currentTarget }) => localStorage.setItem(themeKey, (theme.value = currentTarget.value))}
      >
        <option value="system">System</option>
        <option value="light">Light</option>
        <option value="dark">Dark</option>
      </select>
    </label>
  );
}
