package com.example.mail

import java.net.URL

class Inbox(private val server: URL) {
    private var messages = emptyList<String>()

    @Synchronized
    fun unread(): Int {
        return messages.size
    }

    @Synchronized
    fun refresh() {
        messages = download()
    }

    private fun download(): List<String> {
        return server.readText().lines()
    }
}
