interface Props {
  label: string;
  /** The address of the first tab. */
  base: string;
  /** Each tab's last segment and its title. */
  tabs: { id: string; title: string }[];
  current: string;
}

export function Tabs({ label, base, tabs, current }: Props) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ id, title }) => (
        <a key={id} href={id ? `${base}/${id}` : base} aria-current={id === current ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}
