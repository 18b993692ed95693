apiVersion: v2
name: glassbox
description: Runs failing tests as Jobs, and answers with the evidence that names the cause
type: application
version: 0.1.0
appVersion: "0.1.0"
