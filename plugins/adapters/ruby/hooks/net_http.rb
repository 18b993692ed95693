# frozen_string_literal: true

# Records the calls of Net::HTTP, and so of Faraday, HTTParty, rest-client and open-uri. It reads no stream.
module NetHttp
  class << self
    def watch(http_class)
      method = http_class.instance_method(:request)
      HOOKS[:Trace].calls(method) { |http, request, body| start(http, request, body) if runs_tests? }
      HOOKS[:Trace].returns(method) { |http, response| finish(Exchange.take(http), response) if runs_tests? }
    end

    private

    def runs_tests?
      HOOKS.const_defined?(:Attempts, false) && Attempts.journal
    end

    def start(http, request, body)
      request[Exchange::TRACE_HEADER] ||= Exchange::TRACE_ID if Exchange::TRACE_ID
      host = http.address.include?(":") ? "[#{http.address}]" : http.address
      port = ":#{http.port}" unless http.port == (http.use_ssl? ? 443 : 80)
      origin = "#{http.use_ssl? ? 'https' : 'http'}://#{host}#{port}" if request.path.start_with?("/")
      Exchange.start(http, request.method, "#{origin}#{request.path}", request.to_hash, body || request.body)
    end

    def finish(exchange, response)
      return exchange&.break_off unless response.is_a?(::Net::HTTPResponse)

      exchange&.respond(response.code.to_i, response.to_hash, response.instance_variable_get(:@body))
    end
  end
end
