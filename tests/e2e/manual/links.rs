use super::Mistake::{Added, Changed};
use super::{Manual, Page, check};
use crate::support::repository;
use std::path::PathBuf;

/// None if there is no such file.
fn target(page: &Page, link: &str) -> Option<PathBuf> {
    let (own, file) = (repository(&page.path), link.split('#').next()?);
    if file.is_empty() { Some(own) } else { own.with_file_name(file).canonicalize().ok() }
}

fn broken_links(manual: &Manual) -> Vec<String> {
    let resolves = |page: &Page, link: &str| match (target(page, link), link.split_once('#')) {
        (Some(file), Some((_, anchor))) => {
            let linked = manual.pages.iter().find(|page| file.ends_with(&page.path) && file == repository(&page.path));
            linked.is_some_and(|linked| linked.anchors.iter().any(|known| known == anchor))
        }
        (file, _) => file.is_some(),
    };
    let links = manual.pages.iter().flat_map(|page| page.links.iter().map(move |link| (page, link)));
    let broken = links.filter(|(page, link)| !link.contains("://") && !resolves(page, link));
    broken.map(|(page, link)| format!("{}: {link} leads nowhere", page.path)).collect()
}

fn unlisted_pages(manual: &Manual) -> Vec<String> {
    let readme = manual.page("README.md");
    let listed: Vec<PathBuf> = readme.links.iter().filter_map(|link| target(readme, link)).collect();
    let pages = manual.pages.iter().map(|page| &page.path).filter(|path| !path.ends_with("README.md"));
    pages.filter(|path| !listed.contains(&repository(path))).map(|path| format!("README.md lacks {path}")).collect()
}

#[test]
fn every_link_resolves() {
    check(broken_links, &[(Added("[a](gone.md)"), "gone.md"), (Added("[a](mcp.md#gone)"), "mcp.md#gone")]);
}

#[test]
fn the_readme_leads_to_every_page() {
    check(unlisted_pages, &[(Changed("README.md", "docs/cli.md", "docs/mcp.md"), "docs/cli.md")]);
}
