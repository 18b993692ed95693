# frozen_string_literal: true

# Records what Rack::Test asks of an application in the test's own process, as in Rails's request specs.
module RackTest
  HEADER = /\A(?:HTTP_|(?=CONTENT_))/.freeze

  class << self
    def watch(session_class)
      method = session_class.instance_method(:process_request)
      HOOKS[:Trace].calls(method) { |session, _, env| start(session, env) if runs_tests? }
      HOOKS[:Trace].returns(method) { |session, response| finish(Exchange.take(session), response) if runs_tests? }
    end

    private

    def runs_tests?
      HOOKS.const_defined?(:Attempts, false) && Attempts.journal
    end

    def start(session, env)
      env["HTTP_X_AGENT_TRACE_ID"] ||= Exchange::TRACE_ID if Exchange::TRACE_ID
      headers = env.filter_map { |name, value| [name.sub(HEADER, "").tr("_", "-"), value] if HEADER.match?(name) }
      query = "?#{env['QUERY_STRING']}" unless env["QUERY_STRING"].to_s.empty?
      origin = "#{env['rack.url_scheme']}://#{env['HTTP_HOST'] || env['SERVER_NAME']}"
      body = env["rack.input"].string if env["rack.input"].respond_to?(:string)
      url = "#{origin}#{env['SCRIPT_NAME']}#{env['PATH_INFO']}#{query}"
      Exchange.start(session, env["REQUEST_METHOD"], url, headers, body, in_process: true)
    end

    def finish(exchange, response)
      response ? exchange&.respond(response.status, response.headers, response.body) : exchange&.break_off
    end
  end
end
