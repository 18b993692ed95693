from playwright.sync_api import Page, expect


def test_stranger_is_turned_away(page: Page) -> None:
    page.goto("/inbox")
    page.get_by_label("Name").fill("nobody")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_be_visible()


def test_agent_lands_in_the_inbox(desk: Page) -> None:
    expect(desk.get_by_role("heading")).to_have_text("Open tickets")


def test_lead_reads_the_team_report(desk: Page) -> None:
    desk.goto("/reports")
    expect(desk.get_by_role("heading")).to_have_text("Team report")
