"""Crawl one site with Scrapy. scrapy-redis pushes each item to the list `blog:items`, where RTS finds it.

scrapy runspider examples/spider.py -a start=https://blog.example/ -s REDIS_URL="$RTS_REDIS_URL"
"""

from urllib.parse import urlsplit

import scrapy
from scrapy.linkextractors import LinkExtractor


class Blog(scrapy.Spider):
    name = "blog"
    custom_settings = {  # noqa: RUF012
        "ITEM_PIPELINES": {"scrapy_redis.pipelines.RedisPipeline": 300},
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, start):
        super().__init__(start_urls=[start], allowed_domains=[urlsplit(start).hostname])

    def parse(self, response):
        if response.css("article"):
            # RTS reduces the page to its main text.
            published = response.css("time::attr(datetime)").get()
            yield {"url": response.url, "html": response.text, "published": published, "channel": "blog"}
        yield from response.follow_all(LinkExtractor().extract_links(response))
