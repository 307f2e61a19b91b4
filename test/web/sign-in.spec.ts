import { expect } from "@playwright/test";
import { act, openAs, signIn, stateOf, test } from "./fixtures";
import { admin, adminToken, deploy, guardedURL, inDev, issueToken } from "./stack";

test.use({ baseURL: guardedURL });

test("a viewer gets no write buttons and no values", async ({ page }) => {
  const app = await deploy("viewed", { spec: { image: "nginx:1.27", env: [{ name: "KEY", value: "s3cret" }] } });
  await page.goto(`${app}/spec`);
  await signIn(page, "not-a-real-token");
  await expect(page.getByRole("alert")).toContainText("Could not sign in");

  await signIn(page, (await issueToken({ role: "viewer", environment: "dev" })).secret);
  await expect(page.getByRole("table", { name: "Spec" })).toContainText("value: ‹hidden›");
  await expect(page.getByRole("navigation", { name: "Main" }).getByRole("link")).toHaveText([
    /All apps/,
    /Versions/,
    /Releases/,
    /Audit trail/,
    /Environments/,
    /dev/,
  ]);
  await expect(page.getByRole("main").getByRole("button")).toHaveCount(0);
  await expect(page.getByText("Changes and logs take the role deployer in dev")).toBeVisible();
  await expect(page.getByRole("navigation", { name: "App" }).getByText(/Logs|Terminal/)).toHaveCount(0);

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByText("You have signed out")).toBeVisible();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("a deployer is offered only the environments that its grants select", async ({ page }) => {
  await admin.createEnvironment({
    query: { environmentId: "owned" },
    body: { cluster: "local", labels: { team: "a" } },
  });
  const { secret } = await issueToken(
    { role: "viewer", environment: "-" },
    { role: "deployer", selector: { team: "a" } },
  );
  await page.goto("/");
  await signIn(page, secret);
  await page.getByRole("button", { name: "New app" }).click();
  await expect(page.getByRole("dialog").getByRole("option")).toHaveText(["owned"]);
});

test("a session that ends leads back to the same page", async ({ page }) => {
  const app = await deploy("session");
  const token = await issueToken({ role: "deployer", environment: "dev" });
  await page.goto(app);
  await signIn(page, token.secret);
  await expect(stateOf(page)).toHaveText("Ready");
  await token.revoke();
  await expect(page.getByRole("alert")).toContainText("It was revoked");

  await signIn(page, (await issueToken({ role: "deployer", environment: "dev" })).secret);
  await expect(page.getByRole("heading", { name: "session" })).toBeVisible();
});

test("a session that runs out says so", async ({ page }) => {
  const grants = [{ role: "viewer" as const, environment: "dev" }];
  const { secret = "" } = await admin.createToken({ body: { displayName: "brief", grants, ttl: "1s" } });
  await expect
    .poll(async () =>
      (await page.request.get("/v1/caller", { headers: { Authorization: `Bearer ${secret}` } })).status(),
    )
    .toBe(401);
  await page.addInitScript((token) => sessionStorage.setItem("berth.token", token), secret);
  await page.goto("/");
  await expect(page.getByRole("alert")).toContainText("Your session has expired");
});

test("a tab that has signed out does not become whoever the browser remembers", async ({ page, context }) => {
  await openAs(page, "/", (await issueToken({ role: "viewer", environment: "dev" })).secret);
  const other = await context.newPage();
  await other.goto("/");
  await other.getByLabel("Stay signed in").check();
  await signIn(other, adminToken);
  await expect(other.getByRole("heading", { name: "All apps" })).toBeVisible();

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await other.reload();
  await expect(other.getByRole("heading", { name: "All apps" })).toBeVisible();
});

test("a caller with no role is told so", async ({ page }) => {
  await openAs(page, "/", (await issueToken({ role: "reconciler", cluster: "local" })).secret);
  await expect(page.getByRole("heading", { name: "You have no role yet" })).toBeVisible();
});

test("OIDC leads back to a shared link, and the history names the person", async ({ page, context }) => {
  const app = await deploy("shared");
  await page.goto(`${app}/history`);
  await page.getByLabel("Stay signed in").check();
  await page.getByRole("button", { name: "Continue with staff" }).click();
  await expect(await act(page, "Restart")).toBeHidden();
  await expect(page).toHaveURL(`${app}/history`);
  const { author } = await admin.getRevision({ path: { ...inDev("shared"), revision: 2 } });
  expect(author).toBe("ada@example.com (issuers/staff)");

  const other = await context.newPage();
  await other.goto(app);
  await other.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("an answer to a sign-in that was not started here is refused", async ({ page }) => {
  await page.goto("/login/callback?code=a&state=b");
  await expect(page.getByRole("alert")).toContainText("not started in this tab");
});

test("the reference needs no token and no other host", async ({ page, request }) => {
  const origins = new Set<string>();
  page.on("request", (sent) => origins.add(new URL(sent.url()).origin));
  await page.goto("/docs#scaleAppService");
  await expect(page.getByRole("heading", { name: "Scale app service" })).toBeInViewport();

  const { paths } = (await (await request.get("/openapi.json")).json()) as { paths: Record<string, object> };
  await expect(page.locator(".route")).toHaveCount(Object.values(paths).flatMap(Object.keys).length);
  const deadLinks = await page
    .locator("a[href^='#']")
    .evaluateAll((links: HTMLAnchorElement[]) =>
      links.map(({ hash }) => hash).filter((hash) => !document.getElementById(hash.slice(1))),
    );
  expect(deadLinks).toEqual([]);
  expect([...origins]).toEqual([guardedURL]);
});

test("the reference can be searched, and its sample of a token is accepted", async ({ page }) => {
  await page.goto("/docs");
  const contents = page.getByRole("navigation", { name: "Contents" });
  for (const [sought, found] of Object.entries({
    deploy: "Apply app service",
    createAppService: "Create app service",
    zzz: "No operation matches",
  })) {
    await page.getByRole("searchbox").fill(sought);
    await expect(contents).toContainText(found);
  }
  const [, data] = /--json '(.*)'/.exec(await page.locator("#createToken pre").innerText()) ?? [];
  const headers = { Authorization: `Bearer ${adminToken}`, "Content-Type": "application/json" };
  await expect(await page.request.post("/v1/tokens?validateOnly=true", { data, headers })).toBeOK();
});
