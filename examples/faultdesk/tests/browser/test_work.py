from playwright.sync_api import Page, expect


def test_filter_narrows_the_inbox(desk: Page) -> None:
    desk.get_by_label("Filter").fill("Printer 12")
    expect(desk.get_by_role("listitem")).to_have_count(1)


def test_comment_appears_on_the_ticket(desk: Page) -> None:
    desk.goto("/tickets/4")
    desk.get_by_label("Comment").fill("Toner is on its way")
    desk.get_by_role("button", name="Send").click()
    expect(desk.locator("#comments")).to_have_text("Toner is on its way")


def test_knowledge_base_lists_its_entries(desk: Page) -> None:
    desk.goto("/articles")
    expect(desk.get_by_role("heading")).to_have_text("Resetting a printer")
