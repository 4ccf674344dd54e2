"""Statuses on commits and comments on pull requests, at GitHub, GitLab and Gitea."""
